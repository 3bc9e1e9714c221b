"""Work on one disk that loses power. Each kind can start, tell that it has got on, and verify itself."""
