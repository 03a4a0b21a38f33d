"""The Gradio application. No other package imports gradio or plotly."""
