"""One module per format of labelled data. Parsers return `Record`s, and serializers yield text."""
