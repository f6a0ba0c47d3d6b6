"""The typed, frozen records that every layer speaks."""
