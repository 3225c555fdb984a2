"""The networks of the built-in heads, which are made by a recipe or from a `Category` rather than by `finetune`."""
