"""A slow and plain model of the simulator, which shares no code with it and is there to be compared with it.

It reads the scenario dicts that `tests.scenario_strategies` makes, and only the spellings used there.
"""
