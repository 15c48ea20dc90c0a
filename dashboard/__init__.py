"""The application: workflows, pages, server and command line."""
