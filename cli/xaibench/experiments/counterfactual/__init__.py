"""The BayCon paper's experiment."""
