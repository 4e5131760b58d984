"""The jinja2 templates of generated modules, installed as `symscore._templates`."""
