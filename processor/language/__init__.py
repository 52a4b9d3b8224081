"""The one reading of a message: its sentences, whose words they are, and its clauses with their doubts."""
