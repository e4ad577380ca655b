"""From a model and data to a calibrated contour: the protocol, the routes and the audit."""
