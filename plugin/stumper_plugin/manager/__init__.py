"""What a manager can do, and the API that the SDK calls."""
