"""`symscore.fit`: tracing and a model's hooks below, and the result that users see above."""
