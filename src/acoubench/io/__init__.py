"""Reading and writing files: tables, netCDF and plots."""
