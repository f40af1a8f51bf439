"""Commands, publishing and the doctor: nothing that a student needs to read."""
