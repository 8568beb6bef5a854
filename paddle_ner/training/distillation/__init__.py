"""What a student needs in addition to an ordinary run: its initial weights and its teacher's labels."""
