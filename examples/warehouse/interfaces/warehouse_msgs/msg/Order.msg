Line[] picks
