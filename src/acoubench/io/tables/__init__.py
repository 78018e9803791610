"""Read users' text files, workbooks and array files into DataFrames."""
