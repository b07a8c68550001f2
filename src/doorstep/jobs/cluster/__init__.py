"""The second runner: a broker tells workers which lanes have due work, and they claim it themselves."""
