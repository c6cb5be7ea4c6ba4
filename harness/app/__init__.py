"""The Streamlit app. Text from users goes only into elements that read no Markdown."""
