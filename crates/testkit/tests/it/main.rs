mod floors;
mod real_clis;
