"""The benchmarks: recipes that measure the product, and the page that reports them."""
