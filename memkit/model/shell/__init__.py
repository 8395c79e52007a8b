"""What a command line would do, and which patterns match it. Nothing is run, and no file is read.

`line.read_line` is the way in. Every tool call loads most of this package, so it imports next to
nothing, not even `typing`.
"""
