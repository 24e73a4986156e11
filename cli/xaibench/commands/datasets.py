import click


@click.command()
def datasets(): ...
