"""Every stored format, its version, and the migrations between versions.

What is opened here comes out in today's shape. No other package knows an older one.
"""
