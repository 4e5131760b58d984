"""`symscore cache`."""

import click


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete every entry.")
def command(clear: bool) -> None:
    """Show or clear the cache of compiled kernels.

    The cache mends and trims itself, so it never needs clearing. SYMSCORE_CACHE moves it.
    """
    from symscore.cache import store

    if clear:
        store.clear()
    sizes = [status.st_size for _, status in store.entries()]
    click.echo(store.folder())
    click.echo(f"{len(sizes)} entries, {sum(sizes) / 2**20:.1f} of {store.LIMIT_BYTES >> 20} MiB")
