"""Arrays in, arrays out. A point is a complex number; `plan` numbers the plans of a batch."""
