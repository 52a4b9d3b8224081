"""What a person reads of their memory: live, or as a report."""
