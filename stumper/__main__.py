from stumper._cli.app import main

main()
