"""Each score of a study, with its interval and its baseline."""
