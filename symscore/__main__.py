from symscore.cli import run

run()
