"""The helpers of the nuScenes course. Import the part that you need: `from nbhelpers import geometry`."""
