"""What the methods are fitted on, and the pair counting that several share. No lookup imports this."""
