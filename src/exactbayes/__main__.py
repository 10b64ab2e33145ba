from exactbayes.cli import main

main()
