"""The kinds of data that bags are made of, one package each."""
