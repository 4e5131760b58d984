from symscore.cli import main

main()
