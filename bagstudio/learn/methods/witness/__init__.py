"""Methods that find the instances which give a bag its class (MI-SI)."""
