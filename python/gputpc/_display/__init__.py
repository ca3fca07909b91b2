"""`gputpc display`: an event -> a scene -> a page."""
