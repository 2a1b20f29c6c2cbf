"""MUMULS, the neural MWE tagger of Variš and Klyueva. No other package imports torch."""
