"""What a study's report says: each module turns one subject into sections."""
