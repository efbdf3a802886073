"""What the loop minimises. An arm names one of these modules, whose `build` makes it."""
