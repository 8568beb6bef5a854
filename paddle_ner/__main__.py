from paddle_ner.cli import main

main()
