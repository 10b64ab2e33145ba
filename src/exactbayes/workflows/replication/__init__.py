"""Will a published result replicate?"""
