from podberth.cli.main import main

main()
