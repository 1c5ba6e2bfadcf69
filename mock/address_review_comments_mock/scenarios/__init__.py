"""What a mock run is about. A scenario is a module here with a function `build(world)`."""
