"""`symscore.compare`: several rules on one model, in the limit and in simulation."""
