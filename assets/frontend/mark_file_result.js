// Marks the Files tab's result as those of the other tabs are. A Gradio column takes no attributes.
element.closest("#files-result").dataset.testid = "result";
