"""What one sandbox may use."""

from pydantic import Field

from holdfire.core.model import Model


class Limits(Model):
    memory_mb: int = Field(default=512, ge=32, description="With no swap. Files in HOME and /tmp count towards it.")
    cpus: float = Field(default=1, ge=0.05)
    pids: int = Field(default=256, ge=16, description="Processes and threads.")
    output_kb: int = Field(default=1024, ge=1, description="Standard output and standard error together.")
