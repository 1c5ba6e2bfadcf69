from address_review_comments.cli.main import main

main()
