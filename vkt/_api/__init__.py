"""The functions of the `vkt` namespace, a module for each chapter of the Array API standard."""
