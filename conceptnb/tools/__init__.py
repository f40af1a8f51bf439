"""Commands, publishing, the doctor and the model cache: nothing that a student needs to read."""
