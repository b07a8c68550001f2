from doorstep.cli.app import main

main()
