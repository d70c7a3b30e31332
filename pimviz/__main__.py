from pimviz.cli import main

main()
