"""Running a trial on a crop: its layout, ground truth, comparison and export."""
