"""The page on which a person checks and corrects a survey, and the server behind it."""
